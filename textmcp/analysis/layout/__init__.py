"""What is wrong with a screen's layout, as a pure function of its frame and its tree."""
