"""The outcomes of deciding: groups, comparisons, Bayes, and the stream of rows."""
