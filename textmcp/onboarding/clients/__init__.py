"""This package adds textmcp to the file in which an MCP client lists a project's servers.

`catalog` says where each client keeps that file, and what an entry looks like. `launcher` chooses
the words that start this installation, and `project_file` puts the entry in. The file's text is
changed in place by `json_editor` or `toml_editor`, so its comments and layout stay. Later, when a
client starts the server in a subfolder, `project_folder` finds the project again.
"""
