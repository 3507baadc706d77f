// The far side of uio_preload.c: AXI transactions, the interrupt and the lock, on a socket.
#pragma once
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <list>
#include <string>
#include <vector>

#include "bench.h"
#include "messages.h"

class Uio {
  public:
    std::string path;

    Uio(Bench &bench, const char *node) : path(node), bench(bench) {
        sockaddr_un address{AF_UNIX, {}};
        strncpy(address.sun_path, node, sizeof address.sun_path - 1);
        listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
        if (bind(listener, (sockaddr *)&address, sizeof address) || listen(listener, 16))
            fail(node);
    }

    void watch(std::vector<pollfd> &fds) const {
        fds.push_back({listener, POLLIN, 0});
        for (const Client &client : clients)
            fds.push_back({client.fd, POLLIN, 0});
    }

    // `ready` is what `watch` added. The oldest go first, so that a lock is free before its next taker asks.
    void serve(const pollfd *ready) {
        bool has_caller = ready++->revents;
        clients.remove_if([&](Client &client) { return ready++->revents && !serve(client); });
        if (has_caller)
            clients.push_back({accept(listener, nullptr, nullptr)});
    }

    bool is_busy() const { return is_armed && bench.has_interrupt(); }

    // As uio_pdrv_genirq does, this masks the interrupt until the program arms it again.
    void tick() {
        bench.tick();
        if (!is_busy())
            return;
        is_armed = false;
        interrupts++;
        for (const Client &client : clients)
            if (client.listens)
                send(client.fd, &interrupts, sizeof interrupts, MSG_NOSIGNAL | MSG_DONTWAIT);
    }

    uint64_t traffic() const { return bench.accesses; }

  private:
    struct Client {
        int fd;
        bool listens = false, has_lock = false;
    };

    Bench &bench;
    int listener;
    std::list<Client> clients;
    bool is_armed = false, is_locked = false;
    uint32_t interrupts = 0;

    // Says whether the client is still there.
    bool serve(Client &client) {
        message request;
        ssize_t bytes;
        while ((bytes = recv(client.fd, &request, sizeof request, MSG_DONTWAIT)) > 0) {
            if (bytes == sizeof(uint32_t)) {
                client.listens = true;
                is_armed = request.kind != 0;
            } else if (request.kind == STORE) {
                bench.store(request.offset, request.value);
            } else {
                uint32_t answer = request.kind == LOAD ? bench.load(request.offset) : lock(client);
                send(client.fd, &answer, sizeof answer, MSG_NOSIGNAL);
            }
        }
        if (bytes < 0 && errno == EAGAIN)
            return true;
        is_locked &= !client.has_lock;
        close(client.fd);
        return false;
    }

    bool lock(Client &client) {
        client.has_lock |= !is_locked;
        is_locked = true;
        return client.has_lock;
    }
};
