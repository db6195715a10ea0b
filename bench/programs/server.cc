// A document server on two threads. The front one parses requests and writes out responses, and
// the worker answers them from a cache, so each frees what the other made. Requests are answered
// in order, which keeps the checksum apart from the scheduling. Usage: server PERCENT.
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

namespace
{

using Fields = std::map<std::string, std::string>;

struct Request {
    std::string method, path;
    Fields query, headers;
    std::string body;
};

struct Document {
    Fields properties;
    std::vector<std::string> paragraphs;
};

struct Response {
    Fields headers;
    std::string summary;
    std::shared_ptr<const Document> document;
};

// Items cross in batches, as they do from one poll of many sockets. An empty batch is the last.
template <typename Item> using Batch = std::vector<std::unique_ptr<Item>>;

template <typename Item> struct Queue {
    void push(Batch<Item> batch)
    {
        std::lock_guard guard(lock);
        batches.push_back(std::move(batch));
        is_filled.notify_one();
    }

    Batch<Item> pop()
    {
        std::unique_lock guard(lock);
        is_filled.wait(guard, [this] { return !batches.empty(); });
        Batch<Item> batch = std::move(batches.front());
        batches.pop_front();
        return batch;
    }

  private:
    std::mutex lock;
    std::condition_variable is_filled;
    std::deque<Batch<Item>> batches;
};

// Drops the least recently used document when it is full.
struct Cache {
    explicit Cache(size_t most_documents) : capacity(most_documents)
    {
    }

    std::shared_ptr<const Document> find(const std::string &path)
    {
        auto found = by_path.find(path);
        if (found == by_path.end())
            return nullptr;
        by_use.splice(by_use.begin(), by_use, found->second);
        return found->second->second;
    }

    void store(const std::string &path, std::shared_ptr<const Document> document)
    {
        if (find(path)) {
            by_use.front().second = std::move(document);
            return;
        }
        by_use.emplace_front(path, std::move(document));
        by_path.emplace(path, by_use.begin());
        if (by_use.size() > capacity) {
            by_path.erase(by_use.back().first);
            by_use.pop_back();
        }
    }

  private:
    size_t capacity;
    std::list<std::pair<std::string, std::shared_ptr<const Document>>> by_use;
    std::unordered_map<std::string, decltype(by_use)::iterator> by_path;
};

// Removes the text up to the separator, and the separator, and returns the first.
std::string_view take_until(std::string_view &text, std::string_view separator)
{
    size_t end = std::min(text.find(separator), text.size());
    std::string_view taken = text.substr(0, end);
    text.remove_prefix(std::min(end + separator.size(), text.size()));
    return taken;
}

Fields parse_fields(std::string_view text, std::string_view between, std::string_view within)
{
    Fields fields;
    while (!text.empty()) {
        std::string_view field = take_until(text, between);
        std::string_view name = take_until(field, within);
        fields.emplace(name, field);
    }
    return fields;
}

std::unique_ptr<Request> parse_request(std::string_view text)
{
    auto request = std::make_unique<Request>();
    std::string_view line = take_until(text, "\r\n");
    request->method = take_until(line, " ");
    request->path = take_until(line, "?");
    request->query = parse_fields(take_until(line, " "), "&", "=");
    request->headers = parse_fields(take_until(text, "\r\n\r\n"), "\r\n", ": ");
    request->body = text;
    return request;
}

// Lines of 24 bytes to 1.5 KiB, the short ones being the more common.
std::string invent_text(std::minstd_rand &random)
{
    constexpr unsigned most_lines = 10, shortest = 24, doublings = 6;
    std::string text;
    for (auto lines = 1 + random() % most_lines; lines > 0; lines--) {
        size_t least = size_t{ shortest } << random() % doublings;
        size_t length = least + random() % least;
        text.append(length, static_cast<char>('a' + length % 26)) += '\n';
    }
    return text;
}

// What a client sends. Documents with low numbers are the popular ones.
std::string invent_request(std::minstd_rand &random, size_t documents)
{
    constexpr unsigned requests_per_upload = 8, longest_cookie = 200;
    bool is_upload = random() % requests_per_upload == 0;
    size_t limit = 1 + random() % documents;
    std::string text = is_upload ? "PUT" : "GET";
    text += " /library/documents/" + std::to_string(random() % limit);
    text += "?language=en&page=" + std::to_string(random() % 100) + " HTTP/1.1\r\n";
    text += "Host: documents.example.org\r\nAccept: text/html, application/json\r\n";
    text += "X-Request-Id: request-from-" + std::to_string(random()) + "\r\n";
    if (random() % 2 == 0)
        text += "Cookie: session=" + std::string(random() % longest_cookie, 's') + "\r\n";
    return text + "\r\n" + (is_upload ? invent_text(random) : "");
}

std::shared_ptr<const Document> make_document(const Request &request, std::string_view text)
{
    auto document = std::make_shared<Document>();
    document->properties["Content-Location"] = request.path;
    document->properties["ETag"] = request.headers.at("X-Request-Id");
    while (!text.empty())
        document->paragraphs.emplace_back(take_until(text, "\n"));
    return document;
}

std::unique_ptr<Response> answer(const Request &request, Cache &cache, std::minstd_rand &random)
{
    auto response = std::make_unique<Response>();
    bool is_upload = request.method == "PUT";
    if (!is_upload)
        response->document = cache.find(request.path);
    response->headers["X-Cache"] = response->document ? "hit" : "miss";
    if (!response->document) {
        response->document = make_document(request, is_upload ? request.body : invent_text(random));
        cache.store(request.path, response->document);
    }
    const Document &document = *response->document;
    response->headers.insert(document.properties.begin(), document.properties.end());
    response->headers["Content-Type"] = "application/json; charset=utf-8";
    for (const auto &[name, value] : request.query)
        response->summary.append(name).append(": ").append(value).append(", ");
    response->summary += "paragraphs: " + std::to_string(document.paragraphs.size());
    return response;
}

void work(Queue<Request> &requests, Queue<Response> &responses, size_t capacity)
{
    // A server that is told to stop does not empty its cache first.
    static Cache &cache = *new Cache(capacity);
    std::minstd_rand random(2);
    for (auto batch = requests.pop(); !batch.empty(); batch = requests.pop()) {
        Batch<Response> answers;
        for (auto &request : batch) {
            answers.push_back(answer(*request, cache, random));
            request.reset();
        }
        responses.push(std::move(answers));
    }
}

uint64_t write_out(Batch<Response> batch)
{
    uint64_t sum = 0;
    for (auto &response : batch) {
        std::string text = "HTTP/1.1 200 OK\r\n";
        for (const auto &[name, value] : response->headers)
            text.append(name).append(": ").append(value).append("\r\n");
        text += "\r\n" + response->summary;
        for (const std::string &paragraph : response->document->paragraphs)
            text += paragraph;
        sum += text.size() * static_cast<unsigned char>(text[text.size() / 2]);
        response.reset();
    }
    return sum;
}

} // namespace

int main(int count, char **arguments)
{
    constexpr size_t batches_per_percent = 30, batch_size = 64, batches_in_flight = 16;
    constexpr size_t cached_per_percent = 290, documents_per_cached = 4;
    long percent = count == 2 ? std::strtol(arguments[1], nullptr, 10) : 0;
    if (percent <= 0) {
        std::cerr << "usage: server PERCENT\n";
        return 1;
    }
    size_t batches = static_cast<size_t>(percent) * batches_per_percent;
    size_t capacity = static_cast<size_t>(percent) * cached_per_percent;
    Queue<Request> requests;
    Queue<Response> responses;
    std::thread worker([&] { work(requests, responses, capacity); });
    std::minstd_rand random;
    uint64_t sum = 0;
    for (size_t turn = 0; turn < batches + batches_in_flight; turn++) {
        Batch<Request> batch;
        while (turn < batches && batch.size() < batch_size)
            batch.push_back(parse_request(invent_request(random, capacity * documents_per_cached)));
        requests.push(std::move(batch));
        if (turn >= batches_in_flight)
            sum += write_out(responses.pop());
    }
    worker.join();
    std::cout << sum << '\n';
}
