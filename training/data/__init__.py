"""Shapes to train and test on: files, published data sets and a generator."""
