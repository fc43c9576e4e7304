"""One valuation, for the terminal and for print."""
