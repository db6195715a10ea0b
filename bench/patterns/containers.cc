// The C++ pattern: fills, copies and empties standard containers. Usage: containers PERCENT.
#include <cstdint>
#include <deque>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{

struct Record {
    std::string name;
    std::vector<uint32_t> values;
};

std::shared_ptr<Record> make_record(std::minstd_rand &random)
{
    constexpr unsigned names = 1000, longest_prefix = 48, most_values = 12;
    auto record = std::make_shared<Record>();
    record->name = std::to_string(random() % names);
    record->name += std::string(random() % longest_prefix, 'x');
    for (auto count = random() % most_values; count > 0; count--)
        record->values.push_back(static_cast<uint32_t>(random()));
    return record;
}

// Indexes some records, as a server might for one request.
uint64_t serve(std::minstd_rand &random)
{
    constexpr unsigned most_records = 2000, keys = 512, recent_limit = 100;
    std::map<uint64_t, std::shared_ptr<Record>> by_key;
    std::unordered_map<std::string, std::list<size_t>> by_name;
    std::deque<Record> recent;
    for (auto count = random() % most_records; count > 0; count--) {
        auto record = make_record(random);
        by_name[record->name].push_back(record->values.size());
        recent.push_back(*record);
        if (recent.size() > recent_limit)
            recent.pop_front();
        by_key[random() % keys] = record;
        by_key.erase(random() % keys);
    }
    uint64_t sum = 0;
    for (const auto &[key, record] : by_key)
        sum += key * by_name.at(record->name).back();
    for (const Record &record : recent)
        sum += record.name.size() + (record.values.empty() ? 0 : record.values.back());
    return sum;
}

} // namespace

int main(int count, char **arguments)
{
    constexpr long requests_per_percent = 8;
    long percent = count == 2 ? std::strtol(arguments[1], nullptr, 10) : 0;
    if (percent <= 0) {
        std::cerr << "usage: containers PERCENT\n";
        return 1;
    }
    std::minstd_rand random;
    uint64_t sum = 0;
    for (long request = 0; request < percent * requests_per_percent; request++)
        sum += serve(random);
    std::cout << sum << '\n';
}
