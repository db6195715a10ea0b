// Input for the C++ compiler: ordinary use of the standard library's templates.
#if PERCENT >= 100
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

template <typename Key> struct Inventory {
    std::map<Key, std::vector<std::shared_ptr<std::string>>> shelves;

    std::vector<std::string> sorted_names(const Key &shelf)
    {
        std::vector<std::string> names;
        for (const auto &name : shelves[shelf])
            names.push_back(*name + std::to_string(names.size()));
        std::sort(names.begin(), names.end());
        return names;
    }
};

template struct Inventory<int>;
template struct Inventory<std::string>;
#else
// The headers alone would take most of a short run's time.
#include <utility>

template struct std::pair<int, long>;
#endif
