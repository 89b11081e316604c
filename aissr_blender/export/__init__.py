"""What is made from a result: collider files and segmented copies."""
