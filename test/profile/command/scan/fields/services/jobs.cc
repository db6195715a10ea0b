/* A job server in C++, all of whose state is in one object behind a pointer on main's stack. Its
 * queue and its batch grow, and each session that closes is leaked, in a cycle with its connection.
 */
#include <cstdio>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

struct Job {
    long id;
    std::string payload;
};

struct Session;

struct Conn {
    int descriptor = -1;
    std::shared_ptr<Session> owner;
    std::vector<char> input = std::vector<char>(256);
};

struct Session {
    std::string user;
    std::shared_ptr<Conn> conn;
};

class Server
{
  public:
    void serve(long request)
    {
        std::lock_guard<std::mutex> guard(mutex_);
        queue_.push_back({ request, std::string(200, 'x') });
        batch_.insert(batch_.end(), 8, request);
        if (request % 3 == 0)
            open_session(request);
    }

  private:
    void open_session(long id)
    {
        auto session = std::make_shared<Session>();
        session->conn = std::make_shared<Conn>();
        session->conn->owner = session;
        sessions_[id % 100] = session;
    }

    std::mutex mutex_;
    std::unordered_map<long, std::shared_ptr<Session>> sessions_;
    std::deque<Job> queue_;
    std::vector<long> batch_;
};

int main()
{
    auto server = std::make_unique<Server>();
    std::thread worker([state = server.get()] {
        for (long request = 0; request < 60000; request++)
            state->serve(request);
        std::puts("ready");
        std::fflush(stdout);
        while (std::getchar() != EOF)
            state->serve(0);
    });
    worker.join();
}
