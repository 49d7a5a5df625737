package main

func Example() {
	main()
	// Output:
	// 10000 lines, and no fewer than before: true
	// words by length: [0 10000 0 10000 0 20000 0 0]
}
