"""What the report says, as plain values. Nothing here draws or formats."""
