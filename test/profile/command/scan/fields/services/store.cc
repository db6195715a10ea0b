/* A store in C++, whose state is in base classes, nested structs, maps and smart pointers. Its
 * argument says where the state lies. It leaks parents with their children, and a tree that is no
 * cycle. */
#include <cstdio>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace shop
{
namespace
{

struct Entry {
    std::string key;
    std::vector<char> value;
};

class Cache
{
  public:
    void put(int number)
    {
        auto entry = std::make_shared<Entry>();
        entry->value.resize(400);
        entries_["the key with the number " + std::to_string(number)] = entry;
    }

  private:
    std::map<std::string, std::shared_ptr<Entry>> entries_;
};

struct Child;

struct Parent : std::enable_shared_from_this<Parent> {
    std::weak_ptr<Child> favourite;
    std::vector<std::shared_ptr<Child>> children;
};

struct Child {
    std::shared_ptr<Parent> parent;
};

struct Index {
    std::map<int, int> places;
};

} // namespace

class Audited
{
  public:
    virtual ~Audited() = default;

  protected:
    std::list<std::string> trail_;
};

struct Named {
    std::string name = "a store with a long name";
};

struct Statistics {
    long requests = 0;
    std::unordered_map<int, std::vector<double>> latencies;
};

class Store : Named, public Audited
{
  public:
    void serve(int request)
    {
        cache_->put(request);
        trail_.push_back(std::string(100, 't'));
        statistics_.latencies[request % 500].resize(1000);
        auto parent = std::make_shared<Parent>();
        for (int i = 0; i < 2; i++)
            parent->children.push_back(std::make_shared<Child>(Child{ parent }));
        parent->favourite = parent->children[1];
        Index *index = new Index{ { { 1, 2 }, { 3, 4 }, { 5, 6 } } };
        asm volatile("" : : "r"(index) : "memory");
    }

  private:
    Statistics statistics_;
    std::unique_ptr<Cache> cache_ = std::make_unique<Cache>();
};

Store global_store;

} // namespace shop

static void run(shop::Store &store)
{
    std::thread([&store] {
        for (int request = 0; request < 20000; request++)
            store.serve(request);
        std::puts("ready");
        std::fflush(stdout);
        std::getchar();
    }).join();
}

static __attribute__((noinline)) shop::Store &instance()
{
    static shop::Store store;
    return store;
}

int main(int count, char **arguments)
{
    std::string place = arguments[count - 1];
    if (place == "global") {
        run(shop::global_store);
    } else if (place == "singleton") {
        run(instance());
    } else if (place == "local") {
        shop::Store store;
        run(store);
    } else {
        auto store = std::make_shared<shop::Store>();
        run(*store);
    }
}
