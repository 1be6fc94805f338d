"""What is selected on a screen. Start reading at `trail`, which weighs the evidence."""
