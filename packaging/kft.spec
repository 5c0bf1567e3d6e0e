# `--without bpf` builds it where libbpf is older than 1.0.
%bcond_without bpf
# The flame page is included by the assembler, whose symbols link-time optimisation cannot see.
%global _lto_cflags %{nil}

Name:           kft
Version:        0.1.0
Release:        1%{?dist}
Summary:        Front end to the Linux kernel's ftrace
# No licence has been chosen for kft yet.
License:        LicenseRef-Not-Chosen
Source0:        kft-%{version}.tar.gz

BuildRequires:  gcc make binutils-devel
BuildRequires:  pkgconfig(libtracefs) pkgconfig(libtraceevent) pkgconfig(libelf) pkgconfig(libdw)
BuildRequires:  pkgconfig(libzstd) pkgconfig(zlib) pkgconfig(ncursesw)
%if %{with bpf}
BuildRequires:  clang pkgconfig(libbpf) >= 1.0
%endif
Recommends:     man-db

%global features %{?with_bpf:WITH}%{!?with_bpf:WITHOUT}=bpf

%description
kft shows what the kernel did for a call, who called it, why it was slow and
why it failed, in one command on a stock kernel. It reports every event that
it loses, and leaves the machine's tracing as it found it.

%package -n libkft
Summary:        Reader of kernel traces

%description -n libkft
libkft reads the events, fields and stacks in the recordings of kft and of
trace-cmd.

%package -n libkft-devel
Summary:        Header of libkft, a reader of kernel traces
Requires:       libkft%{?_isa} = %{version}-%{release}

%description -n libkft-devel
This package has the header and the pkg-config file of libkft.

%prep
%setup -q

%build
%set_build_flags
%make_build %{features}

%install
%set_build_flags
%make_install %{features} PREFIX=%{_prefix} LIBDIR=%{_libdir}
# RPM looks for what a library provides only if it is executable.
chmod 755 %{buildroot}%{_libdir}/libkft.so.0

%files
%doc README.md
%{_bindir}/kft
%{_mandir}/man1/kft*.1*
%{_datadir}/bash-completion/completions/kft
%{_datadir}/fish/vendor_completions.d/kft.fish
%{_datadir}/zsh/site-functions/_kft

%files -n libkft
%{_libdir}/libkft.so.0

%files -n libkft-devel
%{_includedir}/kft.h
%{_libdir}/libkft.so
%{_libdir}/pkgconfig/kft.pc
