"""Time: the market or the seasons, their forecast, and a home's own earlier rows."""
