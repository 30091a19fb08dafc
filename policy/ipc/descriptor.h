/* Passing a descriptor over a Unix socket, in a packet of one byte. */
#ifndef MM_IPC_DESCRIPTOR_H
#define MM_IPC_DESCRIPTOR_H

int mm_descriptor_send(int socket_fd, int fd);

/* Returns it, or -1. errno is EAGAIN only if no packet has come yet. */
int mm_descriptor_receive(int socket_fd);

#endif
