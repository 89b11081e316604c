"""Install the engine's libraries into a private environment in the extension's user folder."""
