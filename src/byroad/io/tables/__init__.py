"""Tables as people really save them.

`formats` opens a file as a `source.Table` of cells as they were typed. `coordinates` and `values` then give the
cells their meaning, by the rules in `notation` and `conventions`.
"""
