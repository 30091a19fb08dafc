#include "ipc/descriptor.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

struct packet {
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	char byte;
	struct iovec data;
	struct msghdr header;
};

/* The length leaves out the padding, in which the kernel would deliver a second descriptor. */
static struct msghdr *prepare(struct packet *packet)
{
	*packet = (struct packet){ .data = { &packet->byte, 1 },
				   .header = { .msg_iov = &packet->data,
					       .msg_iovlen = 1,
					       .msg_control = packet->control,
					       .msg_controllen = CMSG_LEN(sizeof(int)) } };
	return &packet->header;
}

int mm_descriptor_send(int socket_fd, int fd)
{
	struct packet packet;
	struct msghdr *header = prepare(&packet);
	struct cmsghdr *control = CMSG_FIRSTHDR(header);

	*control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
				     .cmsg_level = SOL_SOCKET,
				     .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(control), &fd, sizeof(fd));
	return sendmsg(socket_fd, header, MSG_NOSIGNAL) > 0 ? 0 : -1;
}

int mm_descriptor_receive(int socket_fd)
{
	struct packet packet;
	const struct cmsghdr *control;
	int fd;

	if (recvmsg(socket_fd, prepare(&packet), MSG_CMSG_CLOEXEC) < 0)
		return -1;
	control = CMSG_FIRSTHDR(&packet.header);
	if (!control || control->cmsg_type != SCM_RIGHTS) {
		errno = EBADMSG;
		return -1;
	}
	memcpy(&fd, CMSG_DATA(control), sizeof(fd));
	return fd;
}
