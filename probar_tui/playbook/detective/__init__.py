"""Doc Detective v3 specs. Each test becomes a playbook with steps and no machine. Fields are named as in the files."""
