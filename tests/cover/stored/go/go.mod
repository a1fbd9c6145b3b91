module example.com/signs

go 1.21
