package main

func Example() {
	main()
	// Output:
	// [9 3 16 13 1 20]
	// [9 3 16 13 1 20]
}
