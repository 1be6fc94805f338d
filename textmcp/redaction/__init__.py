"""What is secret, where it shows, and how it is kept out of a journal."""
