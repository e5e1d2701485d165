"""The games that come with Sellsword."""
