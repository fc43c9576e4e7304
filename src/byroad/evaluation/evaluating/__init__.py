"""Set a fitted model against new known values."""
