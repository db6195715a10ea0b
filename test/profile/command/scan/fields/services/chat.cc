/* A chat server in C++, made with a plain new. Its queue reuses memory that still points into its
 * table. It leaks timers that their own callbacks hold, and pairs of nodes. */
#include <cstdio>
#include <functional>
#include <memory>
#include <queue>
#include <set>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

struct Handler {
    virtual ~Handler()
    {
    }
    virtual void on(int) = 0;
};

struct Recorder : Handler {
    std::vector<std::string> seen;
    void on(int i) override
    {
        seen.push_back(std::string(80, char('a' + i % 20)));
    }
};

struct Timer : std::enable_shared_from_this<Timer> {
    std::function<void()> callback;
    char pad[100];
    void start()
    {
        callback = [self = shared_from_this()] { puts(self->pad); };
    }
};

struct Node {
    std::shared_ptr<Node> next, prev;
    int value;
};

struct User {
    std::string name;
    std::set<int> friends;
};

struct App {
    std::vector<std::unique_ptr<Handler>> handlers;
    std::unordered_map<std::string, User> users;
    std::queue<std::unique_ptr<User>> waiting;

    void step(int i)
    {
        handlers[0]->on(i);
        auto &user = users["user number long " + std::to_string(i)];
        user.friends = { 1, 2, 3 };
        waiting.push(std::make_unique<User>());
        waiting.back()->name.assign(100, 'n');
        std::make_shared<Timer>()->start();
        auto a = std::make_shared<Node>(), b = std::make_shared<Node>();
        a->next = b;
        b->prev = a;
    }
};

int main()
{
    App *app = new App();
    app->handlers.push_back(std::make_unique<Recorder>());
    std::thread worker([app] {
        for (int i = 0; i < 20000; i++)
            app->step(i);
        puts("ready");
        fflush(stdout);
        getchar();
    });
    worker.join();
}
