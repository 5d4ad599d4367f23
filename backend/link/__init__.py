"""From compiled code to something that runs: an ELF object, or code in this process."""
