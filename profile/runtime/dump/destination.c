/* Opens a report's destination, and puts a finished file in place. */
#include "profile/runtime/dump/dump.h"

#include "alloc/base/os.h"
#include "profile/runtime/options/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not /proc/self, because the calling thread may have a table of descriptors to itself. */
#define OWN_DESCRIPTORS "/proc/thread-self/fd/"

enum {
    OWNER_ONLY = S_IRUSR | S_IWUSR,
    MOST_LINKS = 40, /* the kernel's limit */
    /* A FIFO's reader gets a second to turn up. */
    READER_TRIES = 100,
    READER_WAIT_MILLISECONDS = 10,
};

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* The result lasts until `temporary` is next used. */
static const char *folder_of(struct destination *destination)
{
    size_t length = folder_length(destination->path);
    memcpy(destination->temporary, destination->path, length);
    destination->temporary[length] = '\0';
    return length != 0 ? destination->temporary : ".";
}

static bool name_temporary(struct destination *destination)
{
    struct writer out = pfa_text_begin(destination->temporary, sizeof destination->temporary);
    pfa_write_bytes(&out, destination->path, folder_length(destination->path));
    write_text(&out, ".profalloc-");
    pfa_write_unsigned(&out, (uint64_t)pfa_os_thread_id());
    write_char(&out, '-');
    pfa_write_hex(&out, pfa_os_time(), 1);
    return pfa_text_end(&out);
}

/* The kernel's own rule: in a folder such as /tmp, a stranger's link is not followed. */
static bool is_trusted(struct destination *destination, const struct stat *link)
{
    struct stat folder;
    if (stat(folder_of(destination), &folder) != 0)
        return false;
    bool is_public = (folder.st_mode & S_ISVTX) && (folder.st_mode & S_IWOTH);
    return !is_public || link->st_uid == geteuid() || link->st_uid == folder.st_uid;
}

/* Renaming onto a link would replace it. realpath is of no use: the file may not exist yet. */
static int follow_links(struct destination *destination)
{
    char *path = destination->path, *target = destination->temporary;
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        struct stat status;
        if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode))
            return 0;
        if (!is_trusted(destination, &status))
            return EACCES;
        ssize_t length = readlink(path, target, PATH_MAX);
        if (length < 0)
            return errno;
        size_t kept = *target == '/' ? 0 : folder_length(path);
        if (kept + (size_t)length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(path + kept, target, (size_t)length);
        path[kept + (size_t)length] = '\0';
    }
    return ELOOP;
}

static int open_file(struct destination *destination, const char *path)
{
    if (!memccpy(destination->path, path, '\0', sizeof destination->path))
        return ENAMETOOLONG;
    int error = follow_links(destination);
    if (error != 0)
        return error;
    if (access(OWN_DESCRIPTORS, F_OK) == 0) {
        destination->kind = DESTINATION_UNNAMED;
        destination->descriptor =
            open(folder_of(destination), O_TMPFILE | O_WRONLY | O_CLOEXEC, OWNER_ONLY);
        if (destination->descriptor >= 0)
            return 0;
    }
    if (!name_temporary(destination))
        return ENAMETOOLONG;
    destination->kind = DESTINATION_NAMED;
    destination->descriptor =
        open(destination->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, OWNER_ONLY);
    return destination->descriptor < 0 ? errno : 0;
}

static int open_stream(struct destination *destination, const char *path, bool is_fifo)
{
    destination->kind = DESTINATION_STREAM;
    for (int tries = 1;; tries++) {
        destination->descriptor =
            open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (destination->descriptor >= 0)
            return 0;
        if (errno != ENXIO || !is_fifo)
            return errno;
        if (tries == READER_TRIES)
            return EPIPE;
        poll(NULL, 0, READER_WAIT_MILLISECONDS);
    }
}

/* Opening such a file again would give it a second offset, and the two would overwrite. */
static bool borrow(struct destination *destination, const struct stat *wanted, int descriptor)
{
    destination->kind = DESTINATION_BORROWED;
    destination->descriptor = descriptor;
    return is_open_on(descriptor, wanted) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

int pfa_destination_open(struct destination *destination, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT && !pfa_is_device_path(path) ? open_file(destination, path) : errno;
    if (borrow(destination, &status, STDOUT_FILENO) || borrow(destination, &status, STDERR_FILENO))
        return 0;
    if (S_ISREG(status.st_mode) && !pfa_is_device_path(path))
        return open_file(destination, path);
    return open_stream(destination, path, S_ISFIFO(status.st_mode));
}

/* A link cannot replace a file, so one that would goes to a temporary name, to be renamed. */
static int give_name(struct destination *destination)
{
    char source[sizeof OWN_DESCRIPTORS "2147483647"];
    struct writer out = pfa_text_begin(source, sizeof source);
    write_text(&out, OWN_DESCRIPTORS);
    pfa_write_unsigned(&out, (uint64_t)destination->descriptor);
    pfa_text_end(&out);
    if (linkat(AT_FDCWD, source, AT_FDCWD, destination->path, AT_SYMLINK_FOLLOW) == 0)
        return 0;
    if (errno != EEXIST)
        return errno;
    if (!name_temporary(destination))
        return ENAMETOOLONG;
    if (linkat(AT_FDCWD, source, AT_FDCWD, destination->temporary, AT_SYMLINK_FOLLOW) != 0)
        return errno;
    destination->kind = DESTINATION_NAMED;
    return 0;
}

int pfa_destination_close(struct destination *destination, int error)
{
    if (destination->kind == DESTINATION_BORROWED)
        return error;
    if (destination->kind == DESTINATION_UNNAMED && error == 0)
        error = give_name(destination);
    /* A network file system may report a full disk only now. */
    if (close(destination->descriptor) != 0 && errno != EINTR && error == 0)
        error = errno;
    if (destination->kind == DESTINATION_NAMED) {
        if (error == 0 && rename(destination->temporary, destination->path) != 0)
            error = errno;
        if (error != 0)
            unlink(destination->temporary);
    }
    return error;
}
