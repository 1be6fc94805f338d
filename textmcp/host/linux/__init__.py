"""What Linux tells about the threads and sockets of an app."""
