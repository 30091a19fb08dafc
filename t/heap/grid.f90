! Holds 100 MiB from allocate, and stops itself as t/heap/owners.c does.
module mesh
  real(8), allocatable :: grid(:)
contains
  subroutine build_grid()
    allocate(grid(100 * 2**17))
    grid = 1
  end subroutine
end module

program solver
  use mesh
  call build_grid()
  call kill(getpid(), 19)
end program
