% Writes the samples as Octave does. Run it in this folder.
rows = ['ab'; 'cd'];
name = 'Jörg 日本';
inside = {rows, sparse([true false; false true])};
many = repmat({rows}, 1, 12);
next = {1, 2};
save -v4 octave4.mat rows name
save -v6 octave6.mat rows name many next inside
save -v7 octave7.mat rows name inside
