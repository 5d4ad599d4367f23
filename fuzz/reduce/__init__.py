"""The reducer. It edits the tree, so every candidate is well-formed, and the checker is quick."""
