"""What a laboratory keeps and sends on: its register and its monthly return."""
