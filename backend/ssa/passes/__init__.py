"""The optimisations, one to a file.

Each is given a function whose blocks are all reachable and in reverse postorder, leaves it so, and
says whether it changed anything.
"""
