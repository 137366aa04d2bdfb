"""Games played by a policy that explores, with every step kept for it to learn from."""
