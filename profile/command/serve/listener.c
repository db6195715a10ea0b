/* Reads --listen, and opens the socket. */
#include "profile/command/serve/connections.h"

#include "profile/command/query/query.h"
#include "profile/runtime/options/values.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>

/* Only numeric addresses, so that no name can turn out to be a public one. NULL if it is bad. */
static struct addrinfo *parse_address(char *text)
{
    if (strncasecmp(text, "http://", strlen("http://")) == 0)
        text += strlen("http://");
    char *colon = strrchr(text, ':'), *host = "";
    const char *port = colon ? colon + 1 : text, *past_port = port;
    uint64_t number;
    if (!pfa_scan_digits(&past_port, &number) || *past_port || number > UINT16_MAX)
        return NULL;
    if (colon) {
        bool is_bracketed = *text == '[' && colon[-1] == ']';
        *(colon - is_bracketed) = '\0';
        host = text + is_bracketed;
        if (!is_bracketed && strchr(host, ':'))
            return NULL;
    }
    if (!*host || strcasecmp(host, "localhost") == 0)
        host = "127.0.0.1";
    struct addrinfo *found,
        hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
    return getaddrinfo(host, port, &hints, &found) == 0 ? found : NULL;
}

int open_listener(const char *argument, char **url)
{
    char *text = checked(strdup(argument)), host[NI_MAXHOST], port[NI_MAXSERV];
    struct addrinfo *address = parse_address(pfa_trim(text));
    if (!address)
        GIVE_UP("bad --listen \"", argument, "\": expected a port, or a numeric address and a port",
                ", such as 6060, 127.0.0.1:6060 or [::1]:6060");
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, address->ai_addr, &address->ai_addrlen) != 0 ||
        getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        GIVE_UP("cannot listen on ", argument, ": ", strerror(errno));
    *url = new_text(strchr(host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", host, port);
    freeaddrinfo(address);
    free(text);
    return listener;
}

bool is_on_loopback(int listener)
{
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = { .six = { 0 } };
    getsockname(listener, &address.any, &(socklen_t){ sizeof address });
    const struct in6_addr *six = &address.six.sin6_addr;
    if (address.any.sa_family != AF_INET6)
        return ntohl(address.four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(six) ||
           (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET);
}
