"""The evidence of what is selected on a screen, which `trail` weighs."""
