#!/usr/bin/env python
"""Ringhunt's command line. An installed copy offers the same as `ringhunt`."""

from gameserver.cli import main

if __name__ == "__main__":
    main()
