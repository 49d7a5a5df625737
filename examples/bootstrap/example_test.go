package main

func Example() {
	main()
	// Output: 95% interval for the median: 0.6094 to 0.8133
}
