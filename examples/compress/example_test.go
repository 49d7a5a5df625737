package main

func Example() {
	main()
	// Output: 200 documents, each now under 100 bytes, with 4 compressors
}
