"""A person at their own terminal, journaled as an agent would be."""
