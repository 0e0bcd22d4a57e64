// Add each of the `n` payments to its account: `amounts[i]` goes to `balances[accounts[i]]`.
//
// `balance += amount` is a load, an addition and a store. If two threads do it to one place at once, both load the old
// value, and one payment is lost. A barrier cannot help, since it does not reach across blocks. An atomic, such as
// `atomicAdd(pointer, value)`, does all three as one step that nothing can come between.
//
// The launch has at least `n` threads. Many payments go to the same account.
//
// launch: pay<<<1, 8>>>([0, 2, 0, 1, 0], [10, 20, 30, -5, 2], zeros(3), 5)
__global__ void pay(const int *accounts, const int *amounts, int *balances, int n) {
    // TODO
}
