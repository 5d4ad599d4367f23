"""Campaigns: a coordinator that hands out work and stores findings, and its workers."""
