"""The words for yes and no, in lower case, as a table, a condition or an option may have them."""

WORD_PAIRS = (("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"))
FLAGS = {word: word == yes for yes, no in (*WORD_PAIRS, ("1", "0")) for word in (yes, no)}
