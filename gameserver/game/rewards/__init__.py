"""Points, levels, streaks, badges, leaderboards and the profile."""
