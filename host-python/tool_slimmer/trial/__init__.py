"""`eval --live`: prompts sent to a real model, with all tools and through the transport. No tool is run."""
