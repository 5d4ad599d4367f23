"""The source language: types, operators, trees, their text form and their rules."""
