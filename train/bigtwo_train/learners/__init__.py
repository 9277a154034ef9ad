"""The methods of learning."""
