"""The release number, kept apart so that the build can read it without importing anything."""

VERSION = "0.2.0"
