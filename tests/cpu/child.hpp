#pragma once

#include <functional>

#include <sys/wait.h>
#include <unistd.h>

// In a forked child, which has a minute.
inline bool holds_in_a_child(const std::function<bool()> &claim) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(claim() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}
