package loop_test

import (
	"fmt"
	"log"

	"github.com/threadlocal/threadlocal/loop"
	"github.com/threadlocal/threadlocal/pool"
)

func Example() {
	l, err := loop.New(loop.Config{})
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		defer l.Quit()
		onOwner := loop.Enqueue(l, func() (bool, error) { return l.IsInLoop(), nil })
		fmt.Println(onOwner.Wait())
	}()
	if err := l.Loop(); err != nil {
		log.Fatal(err)
	}
	// Output: true <nil>
}

func ExampleStart() {
	l, err := loop.Start(pool.OSThreads{}, loop.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer l.Close()
	fmt.Println(loop.Enqueue(l, func() (string, error) { return "always on one OS thread", nil }).Wait())
	// Output: always on one OS thread <nil>
}
