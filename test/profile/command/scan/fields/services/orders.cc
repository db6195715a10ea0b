/* Each order's prices fill a chunk, so their vector ends where a leaked cycle starts. A pipe's
 * three pointers look like a vector's too, but its last is all that holds its output. */
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

struct Order {
    long id;
    std::vector<double> prices = std::vector<double>(8);
};

struct Cart;

struct Customer {
    std::string name;
    std::shared_ptr<Cart> cart;
};

struct Cart {
    std::vector<int> items;
    std::shared_ptr<Customer> customer;
};

struct Pipe {
    void *input = std::calloc(1, 512), *cursor = input, *output = std::calloc(1, 512);
};

std::vector<char> routes;
std::vector<std::unique_ptr<Order>> orders;
std::vector<std::unique_ptr<Pipe>> pipes;

int main(int count, char **)
{
    routes.resize(4 << 20);
    for (int i = 0; i < 2000; i++)
        pipes.push_back(std::make_unique<Pipe>());
    for (int i = 0; i < 20000; i++) {
        orders.push_back(std::make_unique<Order>());
        auto customer = std::make_shared<Customer>();
        customer->cart = std::make_shared<Cart>();
        if (count == 1)
            customer->cart->customer = customer;
    }
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
}
